-- A call in the OWN mode that ends with an error keeps its session lock until its activator reports the error.
-- These two columns let another session find that the call has ended, and disregard the lock.
ALTER TABLE broker._Readers ADD CallMarkerId int NULL; -- The object id of the call's #BrokerCall table.
ALTER TABLE broker._Readers ADD HasCallEnded bit NOT NULL DEFAULT 0;

-- When each wait was computed. A value in the future shows that the server's clock has been set back since.
ALTER TABLE broker._Messages ADD DelayedAt datetime2 NULL; -- NULL if DueAt was computed at SentAt.
ALTER TABLE broker._Timers ADD StartedAt datetime2 NOT NULL DEFAULT SYSUTCDATETIME();
ALTER TABLE broker._QueueStates ADD FaultRecordedAt datetime2 NULL;

-- The count of batches in which a destination confirmed a message, and its value when a message first went unconfirmed.
ALTER TABLE broker._QueueStates ADD ConfirmedBatchCount bigint NOT NULL DEFAULT 0;
ALTER TABLE broker._Messages ADD UnconfirmedAtBatchCount bigint NULL;
