"""On a certain graph, a sure answer of the shipped model is right."""

import pytest
import tensorflow as tf

import nsm_keras as nsm
from nsm_keras import Object, Relation, Scene

PEOPLE = [*[Object("man")] * 5, *[Object("woman")] * 3]
CUPS = [*[Object("cup", ["red"])] * 12, *[Object("cup", ["blue"])] * 11]
PARTY = Scene(
    [*PEOPLE, *CUPS, Object("table", ["wooden"]), *[Object("hat", ["black"])] * 2, Object("cake")],
    [
        *(Relation(cup, "on", 31) for cup in range(8, 22)),
        *(Relation(1, "holding", cup) for cup in (22, 23, 24)),
        Relation(0, "wearing", 32),
        Relation(5, "wearing", 33),
    ],
)
DESCRIBED = {"bus": "yellow", "girl": "smiling", "bike": "green", "cat": "black", "dog": "brown"}
DESCRIBED |= {"bench": "wooden", "umbrella": "red", "truck": "white", "helmet": "pink"}
NAMES = [*DESCRIBED, "woman", "car", "road", "man", "tree", "box", "ball", "boy", "horse"]
EDGES = [
    *("woman behind bus", "girl riding bike", "car parked on road", "cat sitting on bench"),
    *("dog lying under bench", "man holding umbrella", "truck to the left of tree"),
    *("girl wearing helmet", "ball inside box", "boy on horse", "man leaning against tree"),
]
STREET = Scene(
    [Object(name, DESCRIBED.get(name, "").split()) for name in NAMES],
    [Relation(NAMES.index(a), " ".join(r), NAMES.index(b)) for a, *r, b in map(str.split, EDGES)],
)
CARS = Scene([Object("car", ["red"]), Object("car", ["blue"]), Object("car")])

AT_THE_PARTY = {
    "Is there a pair of hats?": "yes",
    "Are there more than ten people?": "no",
    "Are there more than 7 people?": "yes",
    "Are there at least 12 red cups?": "yes",
    "Are there at least 12 blue cups?": "no",
    "Are there fewer than twenty cups?": "no",
    "Are there twenty-three cups?": "yes",
    "Are there exactly 22 cups?": "no",
    "Are there over a hundred cups?": "no",
    "Are there more than 1,000 people?": "no",
    "Are there a dozen red cups?": "yes",
    "Is the number of cups greater than 15?": "yes",
    "Is the number of women less than three?": "no",
    "Are there no more than 8 people?": "yes",
    "Are there eleven or more blue cups?": "yes",
    "Are there 4 or fewer men?": "no",
    "Are there between 2 and 4 women?": "yes",
    "Are there between ten and twenty cups?": "no",
    "Are at least two people wearing hats?": "yes",
    "Are three people wearing hats?": "no",
    "Are more than 13 cups on the table?": "yes",
    "Is there only one cake?": "yes",
    "Is there only one hat?": "no",
    "Is there more than one table?": "no",
    "Are there zero dogs?": "yes",
    "Are there two cakes?": "no",
    "Are there at least as many men as women?": "yes",
    "Are there several cakes?": "no",
    "Are there multiple tables?": "no",
    "How many cups are not on the table?": "9",
    "How many people are not wearing a hat?": "6",
    "How many people are there without a hat?": "6",
    "Is every man wearing a hat?": "no",
    "Is everyone wearing a hat?": "no",
    "Is everybody a man?": "no",
    "Are there only red cups?": "no",
    "Are there only cups on the table?": "yes",
    "Is there anything other than cups on the table?": "no",
    "How many men and women are there?": "8",
    "How many cups are there besides the red ones?": "11",
}
IN_THE_STREET = {
    "Is the woman in front of the bus or behind it?": "behind",
    "Is the cat on the bench or under it?": "on",
    "Is the dog on top of the bench or underneath it?": "underneath",
    "Is the truck to the right of the tree or to the left of it?": "left",
    "Is the ball inside the box or outside of it?": "inside",
    "Is the girl riding the bike or pushing it?": "riding",
    "Is the girl on the bike?": "yes",
    "Who is on the bike?": "girl",
    "Is the car on the road?": "yes",
    "Is the cat on the bench?": "yes",
    "Is the dog on the bench?": "no",
    "Is the boy riding the horse?": "no",
    "Is the bike on the girl?": "no",
    "Is the bike under the girl?": "yes",
    "Does the man have an umbrella?": "yes",
    "Is the man touching the tree?": "yes",
    "Is the man near the tree?": "yes",
    "Does the box contain a ball?": "yes",
    "Does the girl have a helmet on?": "yes",
    "Has the man got an umbrella?": "yes",
    "Is the man without an umbrella?": "no",
    "Is the car red?": "unknown",
    "Is the car not red?": "unknown",
    "Is there a blue car?": "unknown",
    "How many blue cars are there?": "unknown",
    "Is the car red or blue?": "unknown",
    "Is the bus made of metal?": "unknown",
    "Is the bus red?": "no",
    "Is the dog old?": "unknown",
    "Is the woman male?": "no",
    "Is the cat standing?": "no",
    "Is the car the same color as the bus?": "unknown",
    "Is the cat bigger than the dog?": "unknown",
    "Is the cat left of the bus?": "unknown",
    "Is it sunny?": "unknown",
    "Is there a red train?": "no",
    "Is there a 猫?": "unknown",
    "Is there a кошка?": "unknown",
    "Is there a 🐱?": "unknown",
    "Is there a gato?": "unknown",
    "Is the cat 黒い?": "unknown",
    "How many 猫 are there?": "unknown",
    "Y a-t-il un chat?": "unknown",
    "Isn't there a cat?": "yes",
    "Isn't the cat black?": "yes",
    "Is the cat black and the dog white?": "no",
    "Is the cat black or not?": "yes",
    "Is there a cat but no dog?": "no",
    "What is the woman behind?": "bus",
    "What is behind the bus?": "woman",
    "Is nobody riding the bike?": "no",
    "Is the dog anything but brown?": "no",
    "What color is the cat and what color is the dog?": "unknown",
    "Is the bench empty?": "unknown",
    "Is the cat next to itself?": "no",
}
OF_THE_CARS = {"Is there a red car?": "yes", "Is there a red bus?": "no"}
ANSWERED = [
    (scene, *case)
    for scene, cases in ((PARTY, AT_THE_PARTY), (STREET, IN_THE_STREET), (CARS, OF_THE_CARS))
    for case in cases.items()
]
# The model cannot read these, or the graph does not settle them.
HARD_AT_THE_PARTY = [
    "Is the man holding four cups?",
    "Are there > 30 cups?",
    "Are there more than 2.5 women?",
    "Are there twice as many men as women?",
    "Are most of the cups blue?",
    "Are half of the people women?",
    "Are there two more men than women?",
    "Are there three more men than women?",
    "Is there an odd number of people?",
    "Is there a table with more than 20 cups on it?",
    "Are there 3 women and 9 men?",
]
HARD_IN_THE_STREET = [
    "Is the cat under the car or on the bench?",
    "Is there anything of the same color as the car?",
    "Is the cat black or is the dog white?",
    "Is the cat the only animal?",
    "Was the cat on the bench yesterday?",
]
DOUBTED = [(PARTY, x) for x in HARD_AT_THE_PARTY] + [(STREET, x) for x in HARD_IN_THE_STREET]
DOUBTED += [(CARS, "How many red cars are there?"), (STREET, "Is the boy riding the horse?")]


@pytest.fixture(scope="module")
def responses(model):
    scenes, questions = zip(*(case[:2] for case in ANSWERED + DOUBTED), strict=True)
    request = nsm.make_request(scenes, questions, boxes=True)
    response = model.respond(tf.nest.map_structure(tf.constant, request))
    columns = {name: response[name].numpy() for name in ("answer", "confidence", "guess")}
    return {q: {k: v[i] for k, v in columns.items()} for i, q in enumerate(questions)}


@pytest.mark.parametrize(("question", "answer"), [case[1:] for case in ANSWERED])
def test_it_answers(responses, question, answer):
    assert responses[question]["answer"].decode() == answer


@pytest.mark.parametrize("question", [question for _, question in DOUBTED])
def test_it_is_not_sure(responses, question):
    assert responses[question]["confidence"] < 0.9


def test_what_is_not_stated_still_gets_a_guess(responses):
    guesses = {"Is the car red?": b"no", "Is the car not red?": b"yes", "Is there a 猫?": b"no"}
    assert {question: responses[question]["guess"] for question in guesses} == guesses
    assert responses["How many red cars are there?"]["answer"] == b"1"
