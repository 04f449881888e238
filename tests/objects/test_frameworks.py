"""Sketches of web apps, responses and estimators."""

from types import SimpleNamespace

import flask
import httpx2
import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model, model_selection, pipeline, preprocessing
from sklearn.tree import DecisionTreeClassifier

from semobj import config
from semobj.objects.sketch import sketch
from semobj.tools.workbench import Workbench


def bench(subject, question=""):
    return Workbench({"obj": subject}, config.current(), question, 2000)


def test_a_secret_header_does_not_cost_the_rest_of_a_response():
    reply = httpx2.Response(200, headers={"Set-Cookie": "id=Zq7vX9wKp2", "ETag": "v7"}, json={"total": 31})
    text = bench(reply).sketch.text
    assert "obj.headers['etag']  # 'v7'" in text
    assert "body['total']  # 31" in text
    assert "Zq7" not in text


def test_each_of_several_responses_has_its_own_body():
    replies = SimpleNamespace(
        old=httpx2.Response(200, json={"a": 1}), new=httpx2.Response(200, json={"b": 2})
    )
    assert "obj.new.json()['b']  # 2" in sketch({"obj": replies}).text


@pytest.fixture
def app():
    app = flask.Flask("notes")
    app.config.update(SECRET_KEY="".join(["Zq7", "vX9wKp2"]), PAGE_SIZE=25)
    app.add_url_rule("/notes/<int:number>", "note", lambda number: f"note {number}", methods=["GET", "PUT"])
    return app


def test_an_app_shows_its_routes_and_the_settings_that_were_made(app):
    drawn = bench(app, "session cookie name").sketch
    assert "'/notes/<int:number>'" in drawn.text
    assert "obj.config['PAGE_SIZE']  # 25" in drawn.text
    assert "obj.config['SESSION_COOKIE_NAME']" not in drawn.text
    assert "obj.config['SESSION_COOKIE_NAME']  # 'session'" in drawn.extra


def test_an_app_with_a_secret_key_answers_requests(app):
    assert bench(app).evaluate("obj.test_client().get('/notes/4').text") == "'note 4'"


def fitted(*steps):
    table = pd.DataFrame({"noise": [1.0, 2, 2, 1] * 4, "size": np.arange(16.0)})
    return pipeline.make_pipeline(*steps).fit(table, table["size"] > 7)


def test_a_pipeline_shows_what_was_set_and_what_was_learned_about_each_feature():
    scaler = preprocessing.StandardScaler()
    classifier = linear_model.LogisticRegression(C=0.5)
    workbench = bench(fitted(scaler, classifier), "what is max_iter?")
    assert "logistic_regression.C  # 0.5" in workbench.sketch.text
    assert "max_iter  #" not in workbench.sketch.text
    assert "logistic_regression.max_iter  # 100" in workbench.sketch.extra
    code = "max(coef_by_feature, key=coef_by_feature.get), mean_by_feature['size']"
    assert workbench.evaluate(code) == "('size', 7.5)"


def test_an_unfitted_estimator_and_a_search_are_sketched():
    tree = DecisionTreeClassifier(min_samples_leaf=2)
    assert "obj.min_samples_leaf  # 2" in sketch({"obj": tree}).text
    search = model_selection.GridSearchCV(tree, {"max_depth": [1]}, cv=2)
    text = sketch({"obj": fitted(search)}).text
    assert "grid_search_cv.best_params_['max_depth']  # 1" in text
    assert "feature_importances_by_feature  # {'noise': 0.0, 'size': 1.0}" in text
