-- Creates the wrapper of @QueueId, or alters it, which keeps its grants.
CREATE OR ALTER PROCEDURE broker._DefineWrapper
    @QueueId int
AS
BEGIN
    DECLARE @Wrapper nvarchar(700) = (SELECT broker._WrapperName(Handler) FROM broker._Queues WHERE QueueId = @QueueId), @Text nvarchar(max);
    EXEC broker._RenderWrapper @QueueId, @Text OUTPUT;
    IF OBJECT_ID(@Wrapper) IS NOT NULL
    BEGIN
        -- ALTER would drop a signature that the owner has added.
        IF EXISTS (SELECT 1 FROM sys.sql_modules
                   WHERE object_id = OBJECT_ID(@Wrapper) AND RIGHT(definition, LEN(@Text) - 6) COLLATE Latin1_General_BIN2 = RIGHT(@Text, LEN(@Text) - 6))
            RETURN;
        -- Babelfish can rename a parameter only along with a change of types, so there the wrapper first loses them all.
        IF broker._IsBabelfish() = 1 EXEC (N'ALTER PROCEDURE ' + @Wrapper + N' AS RETURN;');
    END;
    EXEC broker._DefineProcedure @Wrapper, @Text;
END;
