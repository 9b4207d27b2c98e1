# The manifest's Class-Path names a snapshot by its timestamp while the file beside it says SNAPSHOT.
# The entry is skipped in silence, and `-cp` is no help because `-jar` ignores it.

build() {
  pack config-2.0; pack web-2.0-SNAPSHOT; pack app config-2.0.jar:web-2.0-SNAPSHOT.jar
  mkdir -p dist/libs; mv config-2.0.jar web-2.0-SNAPSHOT.jar dist/libs; rm app.jar
  # Long enough that the jar tool folds the line in the middle of a file name.
  printf 'Main-Class: app.Main\nClass-Path: libs/config-2.0.jar libs/../libs/web-2.0-20240131.101500-7.jar libs/config-2.0.jar\n' >manifest
  jar cfm dist/service.jar manifest -C out/app .
}

run() {
  java -cp dist/service.jar:dist/libs/web-2.0-SNAPSHOT.jar app.Main
  java -cp dist/libs/web-2.0-SNAPSHOT.jar -jar dist/service.jar 2>err
  echo "exit $?"
  grep -o 'java.lang.NoClassDefFoundError.*' err
}
