"""HTML pages and figures. Only this package needs Jinja2 and matplotlib."""
