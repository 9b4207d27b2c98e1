# Maven starts its container, and reads and validates a project. Needs Debian's maven.
MAVEN=/usr/share/maven
ARGS=(-cp "$MAVEN/boot/plexus-classworlds-2.x.jar" "-Dclassworlds.conf=$MAVEN/bin/m2.conf" "-Dmaven.home=$MAVEN"
    -Dmaven.multiModuleProjectDirectory=. org.codehaus.plexus.classworlds.launcher.Launcher -B -o -q validate)
build() { :; }
run() { java "${ARGS[@]}"; }
