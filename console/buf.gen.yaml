version: v2
clean: true
inputs:
  - directory: ..
    paths: [../proto/dlo]
plugins:
  - local: protoc-gen-es
    out: src/gen
    opt: target=ts
