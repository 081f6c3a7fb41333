"""Sphinx's settings. `make docs` builds the manual and the API reference into build/site."""

import pathkern

project = "pathkern"
release = pathkern.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = False

myst_heading_anchors = 3
default_role = "code"  # so that backticks mean in a docstring what they mean in Markdown

autodoc_default_options = {"members": True, "imported-members": True}
autodoc_inherit_docstrings = False  # scikit-learn's would fill every class's entry
autodoc_member_order = "bysource"
autodoc_mock_imports = ["torch"]
autodoc_typehints = "none"
napoleon_use_ivar = True

# scikit-learn's generated methods, and those that only the library itself calls.
autodoc_default_options["exclude-members"] = """
    set_fit_request, set_score_request, set_predict_request, set_transform_request,
    set_decision_function_request, set_score_samples_request,
    resolve, pack, operands, require_device, fitted_on, resolved_part, hold, showing, without_data
"""
