# In a jar laid out as Spring Boot's are, nested jars are searched in the order they are stored, not by
# name. An old all-in-one jar stored first hides a newer class. The launcher here is a small stand-in.

assemble() {
  local name=$1 lib; shift
  mkdir -p "$name/BOOT-INF/lib"; cp -r out/app "$name/BOOT-INF/classes"
  for lib; do cp "$lib" "$name/BOOT-INF/lib"; echo "- \"BOOT-INF/lib/$lib\""; done >"$name/BOOT-INF/classpath.idx"
  jar cfm0 "$name.jar" manifest -C out/launcher . -C "$name" BOOT-INF/classes -C "$name" BOOT-INF/classpath.idx
  for lib; do jar uf0 "$name.jar" -C "$name" "BOOT-INF/lib/$lib"; done
}

build() {
  pack launcher; pack kit-all-2.5; pack core-4.3; pack app core-4.3.jar
  cat >manifest <<'END'
Main-Class: org.springframework.boot.loader.launch.JarLauncher
Start-Class: app.Main
Spring-Boot-Classes: BOOT-INF/classes/
Spring-Boot-Lib: BOOT-INF/lib/
Spring-Boot-Classpath-Index: BOOT-INF/classpath.idx
END
  assemble working core-4.3.jar kit-all-2.5.jar
  assemble service kit-all-2.5.jar core-4.3.jar
  rm -r app.jar launcher.jar kit-all-2.5.jar core-4.3.jar working service
}

run() { show -jar working.jar; show -jar service.jar; }
