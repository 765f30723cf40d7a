"""The .ns file format."""

import numpy as np
import pytest

import mincog

NS_TEXT = "2\n\n1.5 0.5\n\n-3 2.25\n\n1 2\n\n4.5 -1\n20 4.5\n"


@pytest.mark.parametrize(
    "text", [NS_TEXT, NS_TEXT.replace("\n", "\r"), "\ufeff" + NS_TEXT.replace("\n", "\r\n"), NS_TEXT.replace(" ", "\t")]
)
def test_ns_file_round_trips_with_any_whitespace(tmp_cwd, text):
    (tmp_cwd / "in.ns").write_bytes(text.encode())
    circuit = mincog.load_ns("in.ns")
    assert circuit.values()["weight"][1, 0] == 20
    mincog.save_ns(circuit, "out.ns")
    written_numbers = np.array((tmp_cwd / "out.ns").read_text().split(), float)
    np.testing.assert_allclose(written_numbers, np.array(NS_TEXT.split(), float), rtol=1e-6)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("", "starts with its number"),
        (NS_TEXT[:-5], "need 10 more numbers, but there are 9"),
        ("999999999 1", "need"),
        (NS_TEXT.replace("1.5", "1,5"), "1,5"),
        (NS_TEXT.replace("20", "nan"), "finite"),
        (NS_TEXT, "give --env"),
    ],
)
def test_invalid_ns_file_reports_error(cli, tmp_cwd, text, expected_message):
    (tmp_cwd / "in.ns").write_text(text)
    cli("convert", "in.ns", "out.npz", fails=expected_message)
