# Generates dlo's structs and builds ./consumer. PROTO is the folder that holds dlo/v1.
PROTO ?= /usr/share/dlo/proto
FILES = $(patsubst %,dlo/v1/%.proto,dead_letter_service replay_service letter jms kafka pulsar rabbitmq) \
        google/protobuf/duration.proto google/protobuf/timestamp.proto
LIBRARIES = glib-2.0 libcurl libprotobuf-c librabbitmq

consumer: consumer.c report.c report.h generated
	$(CC) -std=c17 -Wall -Wextra -Wconversion -Werror -isystem generated -o $@ consumer.c report.c \
	    $(FILES:%.proto=generated/%.pb-c.c) $(shell pkg-config --cflags --libs $(LIBRARIES))

generated:
	mkdir $@
	protoc -I$(PROTO) -I/usr/include --c_out=$@ $(FILES)
