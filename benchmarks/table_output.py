"""Prints a Markdown table one row at a time, since a row can take minutes to measure."""


def print_header(*column_names):
    print_row(*column_names)
    print("|---" * len(column_names) + "|", flush=True)


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
