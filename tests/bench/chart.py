"""The headline ratios as an SVG bar chart."""

import math
from collections.abc import Iterator, Sequence
from html import escape

from report import as_times, name_of
from targets import Verdict

TITLE = "How many times better zabd does"
WIDTH, LEFT, RIGHT, TOP, ROW = 860, 400, 790, 62, 24
TICKS = (0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
# It paints its own background, since the page's theme need not be the system's.
STYLE = """
  svg { font: 13px system-ui, sans-serif; color: #1f2328; --paper: #fff; --grid: #d8dee4;
        --zookeeper: #2f6fd0; --etcd: #c96a11 }
  @media (prefers-color-scheme: dark) {
    svg { color: #e6edf3; --paper: #0d1117; --grid: #30363d; --zookeeper: #589bf5; --etcd: #e8963f }
  }
  text { fill: currentColor; dominant-baseline: central }
  .paper { fill: var(--paper) } .grid { stroke: var(--grid) } .par { stroke: currentColor }
  .zookeeper { fill: var(--zookeeper) } .etcd { fill: var(--etcd) }
"""


def _text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def _bar(left: float, right: float, y: float, peer: str) -> str:
    return (f'<rect class="{peer}" x="{min(left, right):.1f}" y="{y - 7:.0f}" '
            f'width="{abs(right - left):.1f}" height="14" rx="2"/>')


def chart(verdicts: Sequence[Verdict]) -> Iterator[str]:
    bars = sorted(((v.target.peer, v.label, v.ratio) for v in verdicts if v.ratio),
                  key=lambda bar: bar[0], reverse=True)
    ratios = [ratio for _, _, ratio in bars]
    least, most = min([1, *ratios]), max([2, *ratios])
    bottom = TOP + ROW * len(bars)

    def x_of(ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(ratio / least) / math.log(most / least)

    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 34}" role="img">'
    yield f"<title>{TITLE}</title><style>{STYLE}</style>"
    yield '<rect class="paper" width="100%" height="100%" rx="6"/>'
    yield f'<g font-weight="600" font-size="15">{_text(20, 30, TITLE)}</g>'
    for x, peer in ((LEFT, "zookeeper"), (LEFT + 150, "etcd")):
        yield _bar(x, x + 14, 30, peer) + _text(x + 20, 30, f"than {name_of(peer)}")
    yield _text(LEFT - 24, bottom + 14, "logarithmic scale", "end")
    for tick in (tick for tick in TICKS if least <= tick <= most):
        yield (f'<path class="{"par" if tick == 1 else "grid"}" '
               f'd="M{x_of(tick):.1f} {TOP - 4}V{bottom}"/>'
               + _text(x_of(tick), bottom + 14, f"{tick:g}×", "middle"))
    for row, (peer, label, ratio) in enumerate(bars):
        y = TOP + ROW * (row + 0.5)
        yield (_text(LEFT - 10, y, label, "end") + _bar(x_of(1), x_of(ratio), y, peer)
               + _text(x_of(max(ratio, 1)) + 6, y, as_times(ratio)))
    yield "</svg>"
