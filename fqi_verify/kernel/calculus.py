"""Symbolic derivatives, for the one rule of calculus."""

from fqi_verify.kernel.notation import bind, conjunction, eq
from fqi_verify.kernel.sorts import KernelError
from fqi_verify.kernel.terms import TRUE, App, Num, Primitive, Term, Var, unfold, unused


def derivative(t: Term, x: Var) -> tuple[Term, Term]:
    """Return (d, c): wherever the condition c holds, t is differentiable in x with derivative d."""
    if x not in t.free or t is x:
        return Num(int(t is x)), TRUE
    match t := unfold(t):
        case App(Primitive("add" | "mul" as name), (a, b)):
            (da, ca), (db, cb) = derivative(a, x), derivative(b, x)
            return da + db if name == "add" else da * b + a * db, conjunction([ca, cb])
        case App(Primitive("power"), (a, Num(n))) if n.denominator == 1 and n >= 1:
            da, ca = derivative(a, x)
            return n * a ** (n - 1) * da, ca
        case App(Primitive("exp"), (a,)):
            da, ca = derivative(a, x)
            return t * da, ca
        case App(Primitive("log"), (a,)):
            da, ca = derivative(a, x)
            return da / a, conjunction([ca, a > 0])
        case App(Primitive("inverse"), (a,)):
            da, ca = derivative(a, x)
            return -da * t * t, conjunction([ca, ~eq(a, 0)])
        case App(Primitive("sum", over), (f,)):
            i = unused(over, t.free)
            df, cf = derivative(f(i), x)
            return bind("sum", [i], df), cf if cf is TRUE else bind("forall", [i], cf)
    raise KernelError(f"cannot differentiate {t} in {x}")
