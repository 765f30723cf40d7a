"""The sentences that compare the seeds of a run."""

from mincog.train.analysis.ensembles import count_categories
from mincog.train.plotting.ensembles import describe_category_counts


def test_unanimous_categories_are_sentences_and_others_a_table():
    categories_by_seed = {
        0: {"N1": "stopped", "N2": "slowed", "N3": "stopped"},
        1: {"N1": "stopped", "N2": "unaffected", "N3": "stopped"},
        2: {"N1": "stopped", "N2": "unaffected", "N3": "stopped"},
    }
    sentence, table = describe_category_counts(count_categories(categories_by_seed))
    assert sentence == "In all 3 seeds, stopped: N1, N3."
    assert table.to_dict("list") == {"they differ in": ["N2"], "seeds": ["2 unaffected, 1 slowed"]}
