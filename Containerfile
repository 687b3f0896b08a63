# The image that `scripts/package images` makes, for those who would rather use podman or docker:
#   scripts/build && podman build -t localhost/hosthook -f Containerfile .
FROM scratch
COPY build/hosthook /hosthook
COPY LICENSE build/static/NOTICES /usr/share/doc/hosthook/
ENTRYPOINT ["/hosthook"]
