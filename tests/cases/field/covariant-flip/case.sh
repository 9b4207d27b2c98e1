# Code compiled against JDK 9 or later calls a ByteBuffer.flip that returns ByteBuffer. JDK 8 has only the
# one that returns Buffer, and the return type is part of the descriptor (JVMS 5.4.3.3). Later JDKs link it.

build() {
  local newer=()
  if [ ! -e "$JAVA_HOME/lib/modules" ]; then pack newer-jdk; newer=(-Xbootclasspath/p:newer-jdk.jar); fi
  mkdir -p out/wire
  javac "${newer[@]}" -d out/wire wire-0.11/*.java
  jar cf wire-0.11.jar -C out/wire .
  pack app wire-0.11.jar
  rm -f newer-jdk.jar
}

run() {
  show -cp app.jar:wire-0.11.jar app.Main
  echo $(grep -o 'java.nio.ByteBuffer.flip.*' err)
}
