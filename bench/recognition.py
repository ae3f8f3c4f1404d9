"""How well `veche.recognize.ensemble` recognizes new rows: ``python -m bench.recognition``.

Each table in $VECHE_DATA/tables is cross-validated in five stratified folds. Everything, from the
kinds of the columns to the committee's weights, is fitted inside a fold's training rows.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from bench.quality import read_folder
from veche.recognize import ensemble
from veche.recognize._committee import fit_members, prepare
from veche.recognize._precedents import gather
from veche.recognize._voters import RECIPES


def default_forest(train: pd.DataFrame, classes: pd.Series, test: pd.DataFrame) -> np.ndarray:
    """Return the labels of scikit-learn's forest, which takes gaps as they are."""
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    categories = encoder, make_column_selector(dtype_exclude="number")
    columns = make_column_transformer(categories, remainder="passthrough")
    forest = make_pipeline(columns, RandomForestClassifier(random_state=0))
    return forest.fit(train, classes).predict(test)


def members_alone(train: pd.DataFrame, classes: pd.Series, test: pd.DataFrame) -> dict:
    """Return each member's labels, fitted just as in the committee."""
    precedents = gather(train, classes, (), None)
    members = fit_members(prepare(precedents, 0, None)[0], RECIPES)
    scores = members.scores(precedents.layout.read(test), RECIPES, None)
    return {name: precedents.classes[values.argmax(axis=1)] for name, values in scores.items()}


def score(frame: pd.DataFrame, classes: pd.Series, seed: int) -> pd.Series:
    """Return each method's accuracy, and what the committee expected its own to be."""
    hits = []
    for fitted, held in StratifiedKFold(shuffle=True, random_state=seed).split(frame, classes):
        fold = frame.iloc[fitted], classes.iloc[fitted], frame.iloc[held]
        model = ensemble(*fold[:2])
        labels = {"committee": model.predict(fold[2]), "default forest": default_forest(*fold)}
        right = pd.DataFrame(labels | members_alone(*fold)).eq(classes.to_numpy()[held], axis=0)
        best = max(model.members, key=lambda member: member.accuracy).name
        hits.append(right.assign(**{"chosen member": right[best], "own estimate": model.accuracy}))
    return 100 * pd.concat(hits).mean()


def main() -> None:
    """Print the accuracy of each method on each table, in percent."""
    parser = argparse.ArgumentParser(prog="python -m bench.recognition", description=__doc__)
    parser.add_argument("tables", nargs="*", help="default: all")
    parser.add_argument("--seed", type=int, default=0, help="for the folds")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    scores = pd.DataFrame(
        {
            name: score(frame, classes, options.seed)
            for name, frame, classes in read_folder("tables")
            if name in (options.tables or [name])
        }
    )
    print(scores.assign(mean=scores.mean(axis=1)).T.round(2).to_string())


if __name__ == "__main__":
    main()
