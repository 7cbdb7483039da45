from itertools import combinations

from defusedxml.ElementTree import fromstring

from priora.drawing import draw, lay_out
from tests.library.engine.brute_force import random_network


def boxes(svg):
    """Left, top, right and bottom, by name."""
    found = {}
    for group in fromstring(svg).findall("{*}g/{*}rect/.."):
        x, y, w, h = (float(group.find("{*}rect").get(k)) for k in ("x", "y", "width", "height"))
        found[group.findtext("{*}title")] = (x, y, x + w, y + h)
    return found


def test_variables_lie_apart_inside_the_picture_and_to_the_right_of_their_parents():
    for seed in range(10):
        network = random_network(seed, size=15)
        svg = network._repr_svg_()
        found, root = boxes(svg), fromstring(svg)
        assert set(found) == set(network.states)
        assert all(found[parent][2] < found[child][0] for parent, child in network.arcs)
        for a, b in combinations(found.values(), 2):
            assert a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1]
        for left, top, right, bottom in found.values():
            assert 0 < left < right < float(root.get("width"))
            assert 0 < top < bottom < float(root.get("height"))


def test_arcs_that_need_not_cross_do_not():
    found = boxes(draw([("a", "y"), ("b", "x")], variables="abxy"))
    assert (found["a"][1] < found["b"][1]) == (found["y"][1] < found["x"][1])


def test_names_stay_text():
    name = "</text><script>alert('&')</script>"
    svg = draw([(name, "bell\x07")])
    assert "<script" not in svg
    assert set(boxes(svg)) == {name, "bell "}


def test_a_weak_arc_is_thin_and_dashed():
    strengths = {("a", "b"): 0.95, ("a", "c"): 0.2}
    strong, weak = fromstring(draw(strengths, strengths)).findall(".//{*}path[@stroke]")
    assert float(strong.get("stroke-width")) > float(weak.get("stroke-width"))
    assert "stroke-dasharray" in weak.attrib
    assert "stroke-dasharray" not in strong.attrib


def test_a_graph_without_arcs_is_drawn():
    assert set(boxes(draw([], variables=["a", "b"]))) == {"a", "b"}
    assert boxes(draw([])) == {}


def test_childless_variables_spill_into_the_next_column_of_a_layout_with_a_height():
    arcs = [("cause", f"finding {i}") for i in range(6)]
    sizes = {name: (80, 100) for arc in arcs for name in arc}
    lefts = [box.left for box in lay_out(arcs, sizes, tallest=300).boxes.values()]
    assert [lefts.count(left) for left in sorted(set(lefts))] == [1, 3, 3]
