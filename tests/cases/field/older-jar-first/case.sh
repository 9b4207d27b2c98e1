# Two releases of a library are on the class path and the older comes first, so an overload that the
# caller was compiled against is missing (JVMS 5.4.3.3). The shadowed jar has it.

build() { pack checks-13.0; pack checks-20.0; pack netaddr-3.1 checks-20.0.jar; pack app netaddr-3.1.jar; }

run() {
  show -cp app.jar:netaddr-3.1.jar:checks-20.0.jar:checks-13.0.jar app.Main
  show -cp app.jar:netaddr-3.1.jar:checks-13.0.jar:checks-20.0.jar app.Main
}
