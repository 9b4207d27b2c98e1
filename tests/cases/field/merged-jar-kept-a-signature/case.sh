# A merged jar kept a dependency's signature files, which no longer match the new manifest, so not even
# the main class loads. The exception names neither the jar nor the files.

build() {
  pack hashing-1.4; pack app hashing-1.4.jar
  local store=(-keystore throwaway.p12 -storetype PKCS12 -storepass throwaway)
  keytool -genkeypair "${store[@]}" -alias vendor -keyalg RSA -keysize 2048 -dname CN=test -validity 3650
  jarsigner "${store[@]}" -sigfile VENDOR hashing-1.4.jar vendor
  rm throwaway.p12
  mkdir merged; (cd merged; jar xf ../hashing-1.4.jar; rm META-INF/MANIFEST.MF); cp -r out/app/. merged
  jar cfe tool-all.jar app.Main -C merged .
  rm merged/META-INF/VENDOR.*
  jar cfe tool-unsigned.jar app.Main -C merged .
}

run() {
  show -cp app.jar:hashing-1.4.jar app.Main
  show -jar tool-unsigned.jar
  show -jar tool-all.jar
  grep -o 'Invalid signature file digest.*' err
}
