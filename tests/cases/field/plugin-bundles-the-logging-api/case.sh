# A child-first plugin bundles its own copy of a logging API but gets the binding from its host. The two
# loaders disagree on a type in the binding's method descriptor (JVMS 5.3.4).

build() {
  pack logapi-1.7; pack logimpl-1.2 logapi-1.7.jar; pack host logapi-1.7.jar:logimpl-1.2.jar
  pack plugin logapi-1.7.jar:logimpl-1.2.jar
  jar cf plugin-all.jar -C out/plugin . -C out/logapi-1.7 logapi
}

HOST=(-cp host.jar:logapi-1.7.jar:logimpl-1.2.jar host.Main)

run() { java "${HOST[@]}" plugin.jar; java "${HOST[@]}" plugin-all.jar; }
