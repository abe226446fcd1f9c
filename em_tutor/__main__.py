from em_tutor.cli import main

raise SystemExit(main())
