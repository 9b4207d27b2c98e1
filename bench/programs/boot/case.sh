# A Spring Boot 3 web application starts from its nested jar and answers one request. Needs maven and Maven Central.
ARGS=(-Dlogging.level.root=off -Dspring.main.banner-mode=off -jar target/boot-1.jar)
build() { mvn -B -q package -DskipTests; }
run() { java "${ARGS[@]}"; }
