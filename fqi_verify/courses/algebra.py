"""sympy expressions as the text of a claim."""

import sympy as sp

t = sp.Symbol("t", positive=True)  # the parameter of a family


def tidy(expression: sp.Basic) -> sp.Basic:
    """Move the minus sign of a product into a factor, so that -x / (gamma - 1) reads x / (1 - gamma)."""

    def flipped(product: sp.Expr) -> sp.Expr:
        sign, factors = product.as_coeff_mul()
        powers = [factor.as_base_exp() for factor in factors]
        sums = [(base, n) for base, n in powers if base.is_Add and n.is_odd]
        if sign > 0 or not sums:
            return product
        worst = max(sums, key=lambda power: (sp.S.NegativeOne in power[0].args, str(power[0]).count("-")))
        return sp.Mul(-sign, *((-base if (base, n) == worst else base) ** n for base, n in powers))

    if isinstance(expression, sp.Rel):
        return type(expression)(*map(tidy, expression.args), evaluate=False)
    return expression.replace(lambda part: part.is_Mul, flipped)


def formula(expression: sp.Expr, **meanings: str) -> str:
    """A sympy expression as the text of a claim. `meanings` gives the text that a symbol stands for."""
    spelt = {x: sp.Symbol(meanings.get(x.name, x.name)) for x in expression.free_symbols}
    return str(tidy(expression).xreplace({**spelt, sp.E: sp.Symbol("exp(1)")})).replace("Abs(", "abs(")
