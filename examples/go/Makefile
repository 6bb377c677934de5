# Generates dlo's stubs and builds ./consumer. PROTO is the folder that holds dlo/v1.
PROTO ?= /usr/share/dlo/proto
FILES = $(patsubst %,dlo/v1/%.proto,dead_letter_service replay_service letter jms kafka pulsar rabbitmq)

consumer: $(wildcard *.go) dlo
	go build -trimpath -buildvcs=false

dlo:
	protoc -I$(PROTO) $(FILES) --go_out=. --go-grpc_out=. \
	    $(foreach f,$(FILES),$(foreach o,go go-grpc,--$(o)_opt=paths=source_relative,M$(f)=consumer/dlo/v1))
