import os

import shop

# isort: split
from flask import Flask, request

site = Flask(__name__)


@site.route("/api/<path:name>", methods=["GET", "POST"])
def view(name):
    return shop.price(dict(request.args))


@site.get("/pid")
def pid():
    return str(os.getpid())


if __name__ == "__main__":
    site.run(port=int(os.environ["PORT"]), debug=True)
