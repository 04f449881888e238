"""Moving through source as an editor does: to definitions, references and assignments."""
