from benchmarks import prompts
from benchmarks.cases import scoring


def test_a_capable_models_first_request_is_small():
    one_for_each_subject = {case.subject: case for case in scoring.load(prompts.HERE / "cases")}.values()
    assert max(prompts.size_of(prompts.first_request(case)) for case in one_for_each_subject) <= 1500
