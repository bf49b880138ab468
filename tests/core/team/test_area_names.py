import pytest

from afterwit import Refused
from afterwit.model.areas import AreaName
from tests.support.teams import private_lesson, shared_lesson


def test_a_leads_name_for_an_area_reaches_the_team_and_a_member_cannot_give_one(no_model, crew):
    member = crew.add("member")
    lesson = shared_lesson(crew.lead)
    private_lesson(crew.lead)
    crew.lead.insights.rename_area(lesson, "Disks")
    crew.sync()
    assert member.insights.graph().cluster_names == ("Disks",)
    assert [each.record.samples for each in member._store.all(AreaName)] == [(lesson,)]
    with pytest.raises(Refused, match="reviewer or lead"):
        member.insights.rename_area(lesson, "Mine")
