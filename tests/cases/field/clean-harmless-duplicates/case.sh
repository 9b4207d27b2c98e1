# No fault. Two jars share a class byte for byte, and each has its own module-info.class, which the class
# path ignores. The order of the jars changes nothing.
# jdk: 9+

build() {
  pack common; rm common.jar
  local name
  for name in reader writer; do
    mkdir -p "out/$name"; echo "module $name {}" >"$name/module-info.java"
    javac -d "out/$name" "$name"/*.java common/*.java
    cp -r out/common/. "out/$name"
  done
  # One is compressed and one is not: it is the classes that are equal, not the entries.
  jar cf reader-6.0.jar -C out/reader .
  jar cf0 writer-6.0.jar -C out/writer .
  pack app reader-6.0.jar:writer-6.0.jar
}

run() {
  java -cp app.jar:reader-6.0.jar:writer-6.0.jar app.Main
  java -cp app.jar:writer-6.0.jar:reader-6.0.jar app.Main
}
