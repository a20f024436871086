-- Only sys.parameters is documented to have encryption_type.
CREATE OR ALTER VIEW broker._CatalogParameters
AS
SELECT object_id, parameter_id, name, system_type_id, user_type_id, max_length, precision, scale, is_output, encryption_type
FROM sys.parameters;
