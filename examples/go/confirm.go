// Tells dlo that a RabbitMQ message which it replayed has been processed.
package main

import (
	"context"
	"log"
	"os"

	amqp "github.com/rabbitmq/amqp091-go"
	"google.golang.org/grpc/metadata"

	dlo "consumer/dlo/v1"
)

// Call confirm once the work is committed. It returns no error: the message must not fail now.
func confirm(client dlo.ReplayServiceClient, d amqp.Delivery) {
	mark, isReplay := d.Headers["x-dlo-replay"].(string)
	if !isReplay {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), deadline)
	defer cancel()
	ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+os.Getenv("DLO_TOKEN"))
	request := &dlo.ConfirmReplaysRequest{Marks: []string{mark}}
	if _, err := client.ConfirmReplays(ctx, request); err != nil {
		log.Printf("not confirmed: %s: %v", mark, err)
	}
}
