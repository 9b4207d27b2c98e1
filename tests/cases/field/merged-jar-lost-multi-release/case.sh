# A merged jar holds a multi-release library but lost `Multi-Release: true`, and it precedes the intact
# jar. The base class wins over both versioned copies (JAR File Specification, multi-release JAR files).
# jdk: 9+

build() {
  pack base; pack nine; pack app base.jar; rm base.jar nine.jar
  mkdir -p out/base/META-INF/versions; cp -r out/nine out/base/META-INF/versions/9
  echo 'Multi-Release: true' >manifest
  jar cfm engine-24.jar manifest -C out/base .
  jar cf bridge-shaded.jar -C out/base .
}

run() {
  java -cp app.jar:engine-24.jar:bridge-shaded.jar app.Main
  java -cp app.jar:bridge-shaded.jar:engine-24.jar app.Main
}
