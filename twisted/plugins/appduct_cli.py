from twisted.application.service import ServiceMaker

appduct_cli = ServiceMaker("appduct-cli", "appduct.cli.tap", "Run one appduct command.", "appduct-cli")
