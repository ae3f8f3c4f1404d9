import io

import numpy as np
import pandas as pd
import pytest

from veche.table import load, write_csv


def written(source, **extra):
    write_csv(load(source), extra, stream := io.StringIO())
    return stream.getvalue()


def test_cells_are_unharmed(save):
    content = 'id,long,v,say\n007,12345678901234567890,1.50,"a, ""b""\nc"\n8,2,-9999, x\n9,3,NA,\n'
    assert written(save(content)) == content


def test_other_dialects_become_utf8_with_commas(save):
    path = save("Title\n\nv;w;où\n-1,5;1;été\n2;2;à côté\n".encode("cp1252"))
    assert written(path, cluster=[0, -1]) == 'v,w,où,cluster\n"-1,5",1,été,0\n2,2,à côté,-1\n'


def test_formulas_are_defused_and_numbers_are_not(save):
    path = save("=a,v\n=1+1,-1e3\n@x,+2\n -y,-\n+z,4\n")
    expected = "'=a,v,f\n'=1+1,-1e3,'=b\n'@x,+2,\n' -y,'-,\n'+z,4,-5\n"
    assert written(path, f=["=b", "", None, "-5"]) == expected


def test_our_columns_give_way():
    result = written({"Cluster": [1], "cluster_2": [2]}, cluster=[3], flags=[""])
    assert result == "Cluster,cluster_2,cluster_3,flags\n1,2,3,\n"


def test_frames():
    frame = pd.DataFrame(
        {
            "id": pd.array([2**60 + 1, None], dtype="Int64"),
            "v": np.array([0.1, np.nan], dtype=np.float32),
            "day": pd.to_datetime(["2024-01-31", None]),
        }
    )
    expected = "id,v,day,p\n1152921504606846977,0.1,2024-01-31,0.25\n,,,\n"
    assert written(frame, p=np.array([0.25, np.nan])) == expected


def test_lengths_must_agree():
    with pytest.raises(ValueError, match="'p' has 1 values for 2 rows"):
        written([1, 2], p=[1])


def test_durations_are_read_back_in_days(save):
    frame = pd.DataFrame({"id": [*"abcd"], "wait": pd.to_timedelta([6, 36, -3, None], unit="h")})
    again = load(save(written(frame)))
    np.testing.assert_array_equal(again.frame["wait"], [0.25, 1.5, -0.125, np.nan])
    pd.testing.assert_frame_equal(again.frame, load(frame).frame)
