"""Cut STIX Two Math down to the font that HTML reports embed.

Browsers need an OpenType MATH table to stretch brackets and roots, and many machines have no font with one.

    pip install fonttools brotli
    python scripts/make_math_font.py STIXTwoMath-Regular.ttf

The source font is at https://github.com/stipub/stixfonts.
"""

import sys
from pathlib import Path

from fontTools import subset

TARGET = Path(__file__).parent.parent / "fqi_verify/report/document/assets/math.woff2"

RANGES = [
    (0x20, 0x7E),
    (0x391, 0x3C9),  # Greek
    (0x2102, 0x2134),  # letters that the blocks below leave out, such as italic h
    (0x1D434, 0x1D467),  # italic
    (0x1D49C, 0x1D4B5),  # script capitals
    (0x1D538, 0x1D550),  # double-struck capitals
    (0x1D6E2, 0x1D71B),  # italic Greek
]
SYMBOLS = "\xa0¬¯±·×ˆ˜\u0302\u0303\u0305ϑϕϖϱϵ―‖…′‾→↦⇒⇔∀∂∃∅∈∉∏∑−∗∘√∞∣∥∧∨∼≈≠≡≤≥≪⊂⊆⊤⋅⋆⋯⌈⌉⌊⌋⟨⟩⟹⟺𝟏𝟙"


def main(source: str) -> None:
    options = subset.Options(flavor="woff2", hinting=False, layout_features=["ssty"], name_IDs=["*"])
    font = subset.load_font(source, options)
    cutter = subset.Subsetter(options)
    cutter.populate(unicodes=[c for low, high in RANGES for c in range(low, high + 1)], text=SYMBOLS)
    cutter.subset(font)
    # Browsers apply this to single letters too, unlike TeX, and the subscript of a q or an f would sag.
    font["MATH"].table.MathConstants.SubscriptBaselineDropMin.Value = 0
    subset.save_font(font, TARGET, options)


if __name__ == "__main__":
    main(sys.argv[1])
