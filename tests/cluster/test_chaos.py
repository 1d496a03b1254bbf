from chaos import chaos


def test_random_kills_change_no_result(tmp_path):
    # chaos() checks the answer of each round.
    assert chaos(tmp_path, kills_wanted=80, seed=1).total() == 80
