"""Results as Markdown tables, and as one chart."""

from dataclasses import dataclass, field

from matplotlib import rc_context
from matplotlib.figure import Figure

_COLUMNS = 3


@dataclass
class Table:
    """Rows of a label and numbers. `drawn` are the columns that go in the chart."""

    title: str
    heading: tuple
    drawn: tuple = ()
    unit: str = ""
    rows: list = field(default_factory=list)
    faults: list = field(default_factory=list)
    """What is outside its target, in words."""

    def markdown(self):
        lines = [
            self.heading,
            ["---", *["---:"] * (len(self.heading) - 1)],
            *([*map(_text, row)] for row in self.rows),
        ]
        body = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        return f"### {self.title}\n\n{body}\n"

    def column(self, name):
        return [row[self.heading.index(name)] for row in self.rows]


def _text(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else value


def draw(tables, path):
    """Draw bars for rows that have names, and lines for those that have sizes."""
    tables = [each for each in tables if each.drawn]
    lines = -(-len(tables) // _COLUMNS)
    figure = Figure(figsize=(4.4 * _COLUMNS, 3.2 * lines), layout="constrained")
    for place, table in enumerate(tables, 1):
        axes = figure.add_subplot(lines, _COLUMNS, place)
        axes.set_title(table.title, fontsize="medium")
        axes.spines[["top", "right"]].set_visible(False)
        labels = table.column(table.heading[0])
        (_bars if isinstance(labels[0], str) else _lines)(axes, table, labels)
        axes.legend(fontsize="small", frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "benchmarks"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def _bars(axes, table, labels):
    height = 0.8 / len(table.drawn)
    for number, name in enumerate(table.drawn):
        places = [row + number * height for row in range(len(labels))]
        axes.barh(places, table.column(name), height, align="edge", label=name)
    axes.set_yticks([row + 0.4 for row in range(len(labels))], labels)
    axes.invert_yaxis()
    axes.set_xlabel(table.unit)
    axes.margins(x=0.35)


def _lines(axes, table, sizes):
    for name in table.drawn:
        axes.plot(sizes, table.column(name), marker=".", label=name)
    axes.set(xlabel=table.heading[0], ylabel=table.unit)
    axes.set_ylim(0, axes.get_ylim()[1] * 1.3)
