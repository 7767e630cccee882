"""The standard library's server, which answers two requests and ends."""

import os
import socket
from http.server import BaseHTTPRequestHandler, HTTPServer

from guest import step

CASE = {"visits": ["/", "/missing"], "steps": ["/", "/missing"]}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        step(self.path)
        self.send_response(200 if self.path == "/" else 404)
        self.end_headers()
        self.wfile.write(self.path.encode())


with HTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False) as server:
    server.socket.close()
    server.socket = socket.socket(fileno=int(os.environ["LISTENING_FD"]))
    server.handle_request()
    server.handle_request()
