# Appduct(options) finds this constructor by name.
-keep class appduct.live.LiveAppduct {
    public <init>(appduct.AppductOptions);
}
