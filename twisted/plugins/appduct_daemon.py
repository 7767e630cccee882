from twisted.application.service import ServiceMaker

appduct = ServiceMaker(
    "appduct", "appduct.daemon.tap", "The appduct daemon, which apps connect to.", "appduct"
)
