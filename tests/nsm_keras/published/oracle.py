"""The published model for one question, as plain loops over NumPy vectors in float64."""

import itertools

import numpy as np

from alignnet_io.scenes import probabilities


def softmax(x):
    e = np.exp(x - np.max(x))
    return e / e.sum()


def elu(x):
    return np.where(x > 0, x, np.expm1(np.minimum(x, 0)))


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def value(variable):
    return variable.numpy().astype(np.float64)


def lstm(layer, sequence):
    h = c = np.zeros(layer.units)
    b_i, _, b_f, b_o = np.split(value(layer.bias), 4)
    for x in sequence:
        i, g, f, o = np.split(np.concatenate([x, h]) @ value(layer.kernel), 4)
        c = sigmoid(f + b_f) * c + sigmoid(i + b_i) * np.tanh(g)
        h = sigmoid(o + b_o) * np.tanh(c)
        yield h


def tag(tagger, word):
    w = value(tagger.words)[tagger.vocabulary.words.index(word)]
    if not tagger.tag:
        return w
    concepts = value(tagger.concepts)
    candidates = [*concepts, value(tagger.default)[0]]
    p = softmax(np.array([w @ value(tagger.similarity) @ c for c in candidates]))
    return p[-1] * w + sum(p_c * c for p_c, c in zip(p[:-1], concepts, strict=True))


def instruct(model, words):
    """Returns q, and r_i and R_i for each instruction."""
    tagged = np.array([tag(model.tagger, word) for word in [*words, "<end>"]])
    *_, q = lstm(model.instructions.encoder, tagged)
    states = lstm(model.instructions.decoder, [q] * (model.steps + 1))
    r = [softmax(tagged @ h) @ tagged for h in states]
    return q, r, [softmax(value(model.tagger.properties) @ r_i) for r_i in r]


def walk(model, scene, r, big_r):
    """Returns each state's properties, and the attention after each step."""
    vocabulary, machine = model.vocabulary, model.transition
    concepts = value(model.tagger.concepts)

    def embed(group, chances):
        ids = vocabulary.concept_ids(group)
        return sum((p * concepts[ids[w]] for w, p in chances if w in ids), np.zeros(model.width))

    def properties(item):
        names = list(probabilities(item.name).items())
        categories = [(vocabulary.categories.get(name), p) for name, p in names]
        attributes = list(probabilities(item.attributes).items())
        sources = {"name": names, "category": categories}
        return [embed(g, sources.get(g, attributes)) for g in list(vocabulary.groups)[:-1]]

    states = [properties(item) for item in scene.objects]
    w_j, (w_forward, w_inverse) = value(machine.property_kernels), value(machine.relation_kernels)
    edges = []
    for source, name, target in scene.relations:
        e = embed("relation", probabilities(name).items())
        edges += [(source, e @ w_forward, target), (target, e @ w_inverse, source)]
    if model.enrich:
        edges += [(k, value(machine.loop), k) for k in range(len(states))]
        sides = (embed("relation", [(f"to the {side} of", 1)]) for side in ("left", "right"))
        left, right = (value(machine.side_weight) * side for side in sides)
        middles = {k: (x.box[0] + x.box[2]) / 2 for k, x in enumerate(scene.objects) if x.box}
        for a, b in itertools.permutations(middles, 2):
            if middles[a] < middles[b] - 0.01:
                edges.append((a, left @ w_forward + right @ w_inverse, b))
                edges.append((b, right @ w_forward + left @ w_inverse, a))

    p, history = np.full(len(states), 1 / len(states)), []
    for i in range(model.steps):
        relevance = [
            elu(sum(big_r[i][j] * (r[i] * (s_j @ w_j[j])) for j, s_j in enumerate(s)))
            for s in states
        ]
        p_s = softmax(np.array([value(machine.state_score) @ gamma for gamma in relevance]))
        arriving = np.zeros((len(states), model.width))
        for source, e, target in edges:
            arriving[target] += p[source] * elu(r[i] * e)
        p_r = softmax(arriving @ value(machine.edge_score))
        p = big_r[i][-1] * p_r + (1 - big_r[i][-1]) * p_s
        history.append(p)
    return states, np.array(history)


def answer(model, scene, q, r, big_r):
    """Returns the log-probabilities of the published readout."""
    states, (*_, p) = walk(model, scene, r, big_r)
    m = sum(p[k] * big_r[-1][j] * s_j for k, s in enumerate(states) for j, s_j in enumerate(s))
    hidden = elu(np.concatenate([q, m]) @ value(model.hidden.kernel) + value(model.hidden.bias))
    logits = hidden @ value(model.classifier.kernel) + value(model.classifier.bias)
    return np.log(softmax(logits))
