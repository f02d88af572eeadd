"""The page: a read-only view of `Store`, for a browser.

server       listens on 127.0.0.1
guard        who gets in, and the headers that bind the browser
app          the routes, and the error pages
visit        one request: its parameters, its open store and its reply
screens/     a function for each route, which calls `Store` and names a template
export       a conversation as one file, from the same templates
rendering    the templates' environment, and their filters
markdown     Markdown that can neither link nor load
highlight    code and diffs in colour
charts       counts by day as columns
"""
