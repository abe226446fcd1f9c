"""Tables in; saved traces and exports out."""
