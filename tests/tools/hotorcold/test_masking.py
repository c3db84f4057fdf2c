import pytest

from gissa_tools.hotorcold import vocabulary
from gissa_tools.hotorcold.masking import is_offensive, mask_offensive_words

IN_THE_STAND_IN = """
arslet ass barnpornografi bitch bög bögar cp djävlar efterbliven fan fitta fuck fuckade fucking fyfan helvete
helvetes helvetet hora horor jävel jävla jävlar jävligt knulla knullar kuk kuken kåt negro piss pissa porr röv
röven rövhål satans shit sket skit skita skitbra skiten skiter skitsnack skitstövel tuttar vafan dick
"""
COMPOUNDS_AND_INFLECTIONS = """
fittorna bitterfitta kukhuvud hästkuk rövknullad hororna horunge svennehora negerboll negrerna bögjävel
bögarnas husblatte svartskallar zigenarna gubbjävel förjävligt porrfilmer runkade slampor mongo FITTA
"""
INNOCENT = """
fittja graffitti kirkuk horisont hormon thora montenegro negera negativ manegen drunkna prunkande sporra
blåslampa slyngel inkludera pröva erövra rövare förövare ansvarslös varsel djävulen jävig moskit helvetica
mongoliet bakåt kåta fantasi fans klass slut sex sexton vinstuttag lamporna jude homosexuell
"""


def test_just_these_words_of_the_stand_in_vocabulary_are_masked():
    assert set(filter(is_offensive, vocabulary.read(None))) == set(IN_THE_STAND_IN.split())


@pytest.mark.parametrize(("words", "offensive"), [(COMPOUNDS_AND_INFLECTIONS, True), (INNOCENT, False)])
def test_words_of_other_vocabularies(words, offensive):
    assert [word for word in words.split() if is_offensive(word) != offensive] == []


def test_a_masked_word_keeps_its_first_letter_and_its_length():
    assert mask_offensive_words("<td>'Jävla' pröva, röv_2 cp1252") == "<td>'J****' pröva, r**_2 cp1252"
