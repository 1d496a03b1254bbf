from soak import is_flat, soak


def test_a_short_soak_is_exact_and_leaks_no_descriptors(tmp_path):
    # soak() checks the table. Memory and disk use take minutes to level off, so only the full run judges them.
    done, growing = soak(tmp_path, seconds=15, seed=1)
    assert done["worker kills"] and done["SIGSTOPs"] and done["rotations by rename"]
    assert [line for line in growing if "descriptors" in line] == []


def test_a_leak_is_told_from_warming_up_and_from_a_spike():
    assert is_flat([10] * 20 + [40] * 70 + [90] * 5 + [40] * 5, "descriptors")
    assert not is_flat([40 + sample // 10 for sample in range(100)], "descriptors")
