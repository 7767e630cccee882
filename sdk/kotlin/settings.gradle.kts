rootProject.name = "appduct"
include("api", "live")
