from deviates.symbolic import derive


def test_box_muller_names_both_jacobians_and_says_where_each_branch_holds():
    polar = "r := sqrt(-2 ln(x)); u = r cos(2 pi y); v = r sin(2 pi y)"
    steps = {step.title: str(step) for step in derive("x, y ~ uniform", polar).steps}
    assert "d(u, v)/d(x, y)" in steps["Forward Jacobian"]
    assert "determinant = -2*pi/x" in steps["Forward Jacobian"]
    assert "d(x, y)/d(u, v)" in steps["Inverse Jacobian"]
    branches = steps["Input density times the size of the inverse determinant"]
    assert "for v > 0" in branches
    assert "for v < 0" in branches


def test_an_auxiliary_variable_is_shown_with_its_limits():
    text = str(derive("x, y ~ uniform", "u = x*y").steps)
    assert "w = y" in text
    assert "Integral(1/w, (w, u, 1)) = -log(u)  for 0 < u < 1" in text


def test_each_range_of_a_parameter_gets_its_result():
    text = str(derive("x ~ uniform", "u = k x").steps)
    assert "if k < 0:\n   f(u) = 1/Abs(k)  for k < u < 0" in text
    assert "if k > 0:\n   f(u) = 1/Abs(k)  for 0 < u < k" in text


def test_jupyter_gets_display_mathematics():
    d = derive("x_1 ~ exponential(lambda)", "u = x_1^2")
    latex = d.steps.latex()
    assert d.steps._repr_latex_() == f"$${latex}$$"
    assert latex.startswith(r"\begin{aligned}")
    assert latex.count("{") == latex.count("}")
    assert r"\frac{\partial(x_{1})}{\partial(u)}" in latex
    assert r"\lambda" in d._repr_latex_()
