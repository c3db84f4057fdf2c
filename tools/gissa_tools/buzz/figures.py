"""The write-up's two figures, for any episode."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer

from gissa.render.terminal import shortened
from gissa_solutions.buzz.baselines import prototype_texts, prototypes
from gissa_solutions.buzz.episode import Embed
from gissa_tools.buzz.episodes import Episode
from gissa_tools.figures import png


def shared_words(episode: Episode) -> list[int]:
    """How many words, stop words aside, each message shares with its own topic's example and description."""
    words = CountVectorizer(stop_words="english").build_analyzer()
    known = [set(words(text)) for text in prototype_texts(episode.inputs)]
    pairs = zip(episode.inputs.messages, episode.answers, strict=True)
    return [len(known[answer].intersection(words(message))) for message, answer in pairs]


def overlap_figure(episode: Episode) -> bytes:
    counts = np.bincount(shared_words(episode), minlength=4)
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.bar_label(axes.bar(range(len(counts)), counts))
    axes.set_title(f"{counts[0]:,} of {counts.sum():,} messages share no word with their prototype")
    axes.set(xlabel="Words shared, without stop words", ylabel="Messages")
    axes.margins(y=0.1)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(integer=True))
    return png(figure)


def components_figure(episode: Episode, embed: Embed) -> bytes:
    inputs = episode.inputs
    pca = PCA(2, random_state=0)
    points = pca.fit_transform(np.concatenate([prototypes(inputs, embed), embed(inputs.messages)]))
    stars, dots = np.split(points, [len(inputs.topics)])
    figure = Figure(figsize=(8, 4.6), layout="constrained")
    axes = figure.subplots()
    handles = []
    for place, star in enumerate(stars):
        colour = colormaps["tab10"](place % 10)
        handles.append(axes.scatter(*dots[np.equal(episode.answers, place)].T, color=colour, alpha=0.8))
        axes.scatter(star[0], star[1], color=colour, marker="*", s=300, edgecolors="black", zorder=3)
    if len(stars) <= 10:  # beyond that, colours repeat
        names = [shortened(str(topic), 32) for topic in inputs.topics]
        for text in figure.legend(handles, names, loc="outside right upper", frameon=False).get_texts():
            text.set_parse_math(False)
    first, second = pca.explained_variance_ratio_
    axes.set(xlabel=f"Component 1 ({first:.0%} of the variance)", ylabel=f"Component 2 ({second:.0%})")
    axes.set_title("Messages (dots) and prototypes (stars)")
    return png(figure)
