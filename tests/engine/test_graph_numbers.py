def test_a_whole_number_may_have_a_point(user):
    graph = user("models", "lenet", "--graph").stdout
    assert "28" in graph
    plain = user("models", user.write("a/g.json", graph), "--graph").stdout
    pointed = user.write("b/g.json", graph.replace("28", "28.0"))
    assert user("models", pointed, "--graph").stdout == plain
    broken = user.write("c/g.json", graph.replace("28", "28.5"))
    assert "whole numbers" in user("models", broken, status=2).stderr
