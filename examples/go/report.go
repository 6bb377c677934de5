// Reports a RabbitMQ message's final failure to dlo.
package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	amqp "github.com/rabbitmq/amqp091-go"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	dlo "consumer/dlo/v1"
)

const (
	attempts = 5
	deadline = 10 * time.Second
)

// report returns nil once the letter is stored. Only then acknowledge the delivery.
func report(client dlo.DeadLetterServiceClient, queue string, d amqp.Delivery, failure error) error {
	message := &dlo.Message{
		Id: d.MessageId, CorrelationId: d.CorrelationId, ReplyTo: d.ReplyTo, Type: d.Type,
		ContentType: d.ContentType, ContentEncoding: d.ContentEncoding,
		BodyValue: &dlo.Message_Body{Body: d.Body},
	}
	for name, value := range d.Headers {
		message.Headers = appendHeader(message.Headers, name, value, 0)
	}
	request := &dlo.ReportDeadLetterRequest{
		IdempotencyKey: idempotencyKey(d),
		Letter: &dlo.Letter{
			Origin:  &dlo.Origin{Queue: queue, Exchange: d.Exchange, RoutingKey: d.RoutingKey},
			Message: message,
			Failure: &dlo.Failure{
				Reason: dlo.Reason_REASON_ERROR,
				Type:   fmt.Sprintf("%T", failure),
				Text:   strings.ToValidUTF8(failure.Error(), "\uFFFD"),
			},
		},
	}
	bearer := "Bearer " + os.Getenv("DLO_TOKEN")
	authorized := metadata.AppendToOutgoingContext(context.Background(), "authorization", bearer)
	for attempt := 1; ; attempt++ {
		ctx, cancel := context.WithTimeout(authorized, deadline)
		_, err := client.ReportDeadLetter(ctx, request)
		cancel()
		code := status.Code(err)
		passing := code == codes.Unavailable || code == codes.Unknown || code == codes.Canceled ||
			code == codes.DeadlineExceeded || code == codes.ResourceExhausted
		if !passing || attempt == attempts {
			return err
		}
		time.Sleep(250 * time.Millisecond << attempt)
	}
}

// A redelivery repeats the key. A replay that fails again, or a message with no id, has a new one.
func idempotencyKey(d amqp.Delivery) string {
	if d.MessageId == "" {
		return uuid.NewString()
	}
	replay, _ := d.Headers["x-dlo-replay"].(string)
	return fmt.Sprintf("%s/%s/%x", d.MessageId, replay, sha256.Sum256(d.Body))
}

// The members of a table or an array follow it, one level deeper.
func appendHeader(headers []*dlo.Header, name string, value any, depth uint32) []*dlo.Header {
	header := &dlo.Header{Name: name, Depth: depth}
	headers = append(headers, header)
	switch v := value.(type) {
	case string:
		header.Value = &dlo.Header_Text{Text: v}
		if !utf8.ValidString(v) {
			header.Value = &dlo.Header_Bytes{Bytes: []byte(v)}
		}
	case []byte:
		header.Value = &dlo.Header_Bytes{Bytes: v}
	case bool:
		header.Value = &dlo.Header_Boolean{Boolean: v}
	case int8:
		header.Value = &dlo.Header_Int8{Int8: int32(v)}
	case uint8:
		header.Value = &dlo.Header_Uint8{Uint8: uint32(v)}
	case int16:
		header.Value = &dlo.Header_Int16{Int16: int32(v)}
	case int32:
		header.Value = &dlo.Header_Int32{Int32: v}
	case int64:
		header.Value = &dlo.Header_Int64{Int64: v}
	case float32:
		header.Value = &dlo.Header_FloatBits{FloatBits: math.Float32bits(v)}
	case float64:
		header.Value = &dlo.Header_DoubleBits{DoubleBits: math.Float64bits(v)}
	case amqp.Decimal:
		decimal := &dlo.Decimal{Scale: uint32(v.Scale), Digits: uint32(v.Value)}
		header.Value = &dlo.Header_Decimal{Decimal: decimal}
	case time.Time:
		header.Value = &dlo.Header_Timestamp{Timestamp: uint64(v.Unix())}
	case amqp.Table:
		header.Value = &dlo.Header_Container{Container: dlo.Container_CONTAINER_TABLE}
		for key, member := range v {
			headers = appendHeader(headers, key, member, depth+1)
		}
	case []any:
		header.Value = &dlo.Header_Container{Container: dlo.Container_CONTAINER_ARRAY}
		for _, member := range v {
			headers = appendHeader(headers, "", member, depth+1)
		}
	}
	return headers
}
