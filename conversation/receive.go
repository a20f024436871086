package conversation

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	mssql "github.com/microsoft/go-mssqldb"

	"github.com/tablebroker/tablebroker/internal/procedure"
)

// The types of the messages that the broker itself sends.
const (
	EndDialogType   = "http://schemas.microsoft.com/SQL/ServiceBroker/EndDialog"
	ErrorType       = "http://schemas.microsoft.com/SQL/ServiceBroker/Error"
	DialogTimerType = "http://schemas.microsoft.com/SQL/ServiceBroker/DialogTimer"
)

// Received is a message that was taken from a queue.
type Received struct {
	ID   int64
	Type string
	// Body is set for a message sent as text, and BinaryBody for one sent as bytes.
	Body       string
	BinaryBody []byte
	// Handle and Group are zero for a one-way message.
	Handle         Handle
	Group          Group
	SequenceNumber int64
	OrderingKey    string
	Service        string // Empty for a dead letter, as is Contract.
	Contract       string
	Priority       int
	SentAt         time.Time
}

// ReceiveOptions narrows a [Receive]. The zero value takes the next group's messages and does not wait.
type ReceiveOptions struct {
	Max int // The most messages to take. Zero means all of the group's.
	// Set one of these to receive only from that dialog or group.
	Handle Handle
	Group  Group
	// Wait is how long to wait for a message to arrive.
	Wait time.Duration
}

// Receive takes messages of one conversation group, in order, and locks the
// group until tx ends. A rollback puts them back. It returns none if none are ready.
func Receive(ctx context.Context, tx Tx, queue string, options ReceiveOptions) ([]Received, error) {
	var messages []Received
	err := waitingOn("Receive", queue, options.Wait).
		WithIf(options.Max != 0, "Top", options.Max).
		WithIf(!options.Handle.IsZero(), "ConversationHandle", options.Handle).
		WithIf(!options.Group.IsZero(), "ConversationGroupId", options.Group).
		Query(ctx, tx, func(rows *sql.Rows) error {
			message, err := scanReceived(rows)
			messages = append(messages, message)
			return err
		})
	if err != nil {
		return nil, err
	}
	return messages, nil
}

// NextGroup locks, until tx ends, the group that [Receive] would take next, so
// that you can load its state first. It returns the zero Group if none is ready within wait.
func NextGroup(ctx context.Context, tx Tx, queue string, wait time.Duration) (Group, error) {
	// The driver sends an invalid type for a NULL of this kind, so it goes in as zero.
	group := mssql.NullUniqueIdentifier{Valid: true}
	err := waitingOn("GetConversationGroup", queue, wait).With("ConversationGroupId", sql.Out{Dest: &group}).Exec(ctx, tx)
	if err != nil || !group.Valid {
		return Group{}, err
	}
	return Group{guid{group.UUID}}, nil
}

func waitingOn(name, queue string, wait time.Duration) *procedure.Call {
	return procedure.Named(name).With("Queue", queue).With("TimeoutMs", procedure.Whole(wait, time.Millisecond))
}

func scanReceived(rows *sql.Rows) (Received, error) {
	var (
		m                                         Received
		messageType, service, contract, text, key sql.NullString
		sequence                                  sql.NullInt64
		unused                                    sql.NullString
	)
	expected := map[string]any{
		"message_id": &m.ID, "message_type_name": &messageType, "message_text": &text, "message_body": &m.BinaryBody,
		"conversation_handle": &m.Handle, "conversation_group_id": &m.Group, "message_sequence_number": &sequence,
		"ordering_key": &key, "service_name": &service, "service_contract_name": &contract,
		"priority": &m.Priority, "message_enqueue_time": &m.SentAt,
	}
	columns, err := rows.Columns()
	if err != nil {
		return m, err
	}
	targets := make([]any, len(columns))
	for i, column := range columns {
		targets[i] = cmp.Or[any](expected[column], &unused)
	}
	err = rows.Scan(targets...)
	m.Type, m.Service, m.Contract = messageType.String, service.String, contract.String
	m.Body, m.OrderingKey, m.SequenceNumber = text.String, key.String, sequence.Int64
	if text.Valid {
		m.BinaryBody = nil
	}
	return m, err
}
